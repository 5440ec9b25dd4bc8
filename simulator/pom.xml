<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.stowage</groupId>
    <artifactId>stowage</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>stowage-simulator</artifactId>
  <description>Runs the engine and the control plane under seeded faults. No module depends on it, so it never ships.</description>

  <dependencies>
    <dependency>
      <groupId>io.stowage</groupId>
      <artifactId>stowage-data-plane</artifactId>
    </dependency>
    <!-- The simulated disk, io.stowage.sim. The store's tests use it too, and they cannot depend on this module. -->
    <dependency>
      <groupId>io.stowage</groupId>
      <artifactId>stowage-data-plane</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
    </dependency>
    <dependency>
      <groupId>io.stowage</groupId>
      <artifactId>stowage-operator</artifactId>
    </dependency>
    <dependency>
      <groupId>com.google.errorprone</groupId>
      <artifactId>error_prone_annotations</artifactId>
    </dependency>
    <dependency>
      <groupId>ch.qos.logback</groupId>
      <artifactId>logback-classic</artifactId>
    </dependency>
    <dependency>
      <groupId>com.google.guava</groupId>
      <artifactId>guava</artifactId>
    </dependency>
    <!-- The tests in io.stowage.rules look at every module, and cli brings in those that the simulator does not use. -->
    <dependency>
      <groupId>io.stowage</groupId>
      <artifactId>stowage-cli</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- The optimizing compiler would take a core from the tests that run beside these. -->
          <argLine>${test.jvm.flags} -XX:TieredStopAtLevel=1</argLine>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
