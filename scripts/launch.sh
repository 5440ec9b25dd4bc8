# shellcheck shell=sh
# Sourced by ./stowage, and by bin/stowage in the archive and the image.

verb_of() {
  while [ $# -gt 0 ]; do
    case $1 in
      --local) shift $(($# > 1 ? 2 : 1)) ;;
      --local=*) shift ;;
      *) break ;;
    esac
  done
  verb=${1:-}
}

# The JVM would not start with these options beside the agent's cache.
names_a_cache() {
  case "${STOWAGE_JAVA_OPTS:-} ${JAVA_TOOL_OPTIONS:-} ${JDK_JAVA_OPTIONS:-}" in
    *-Xshare* | *-XX:SharedArchiveFile* | *ClassList* | *-XX:AOT*) ;;
    *) return 1 ;;
  esac
}

# launch JAVA OPTIONS_FILE JAR_FOLDER ARGUMENT...
# STOWAGE_JAVA_OPTS comes last, so that it overrides the rest.
launch() {
  java=$1 options=$2 folder=$3
  shift 3
  case $folder in
    *:*) echo "error: Java cannot run from a folder with a colon in its name: $folder" >&2 && exit 1 ;;
  esac
  verb_of "$@"
  set -f
  # shellcheck disable=SC2086 # The variable holds several options.
  set -- ${STOWAGE_JAVA_OPTS:-} -jar "$folder/stowage.jar" "$@"
  case $verb in
    agent | control | operator | csi-controller | csi-node | bench | demo) ;;
    *) set -- -XX:TieredStopAtLevel=1 "$@" ;; # The other commands end before the better compiler pays.
  esac
  # Naming a cache that isn't there would also turn off the JDK's own.
  if [ "$verb" = agent ] && names_a_cache; then
    :
  elif [ "$verb" = agent ] && [ -r "$folder/agent.aot" ]; then
    set -- "-XX:AOTCache=$folder/agent.aot" "$@"
  elif [ -n "${create_cache:-}" ]; then
    set -- -XX:+AutoCreateSharedArchive "-XX:SharedArchiveFile=$folder/stowage.jsa" "$@"
  elif [ -r "$folder/stowage.jsa" ]; then
    set -- "-XX:SharedArchiveFile=$folder/stowage.jsa" "$@"
  fi
  exec "$java" "@$options" "-Djava.library.path=$folder/native" "-Dstowage.invokedAs=${0##*/}" "$@"
}
