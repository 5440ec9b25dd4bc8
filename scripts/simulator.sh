# shellcheck shell=bash
# Sourced, at the repository's root, by the scripts that run the simulator.

# shellcheck source=scripts/jdk.sh
source scripts/jdk.sh

readonly simulator_classes=simulator/target/script-classes
# shellcheck disable=SC2034 # For those scripts.
readonly simulator_path="$simulator_classes:cli/target/stowage.jar:cli/target/lib/*"

# Builds the program if it is stale, and the simulator beside it.
build_simulator() {
  use_jdk
  STOWAGE_TRAIN=no ./stowage help >/dev/null
  mkdir -p "$simulator_classes"
  "$JAVA_HOME/bin/javac" -J-XX:TieredStopAtLevel=1 -proc:none -nowarn -d "$simulator_classes" \
    -cp 'cli/target/stowage.jar:cli/target/lib/*' -sourcepath simulator/src/main/java:data-plane/src/test/java \
    simulator/src/main/java/io/stowage/simulator/Simulator.java \
    data-plane/src/test/java/io/stowage/store/{Store,Upgrade}Simulation.java
}

# run_simulator CLASS_PATH JVM_OPTION ARGUMENTS...
run_simulator() { run_main io.stowage.simulator.Simulator "$@"; }

# run_main CLASS CLASS_PATH JVM_OPTION ARGUMENTS...
run_main() {
  "$JAVA_HOME/bin/java" -XX:+UseSerialGC -Xms256m -Xmx1g --sun-misc-unsafe-memory-access=allow \
    --enable-native-access=ALL-UNNAMED -Dio.netty.leakDetection.level=disabled "$3" -cp "$2" "$1" "${@:4}"
}
