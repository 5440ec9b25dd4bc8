<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.stowage</groupId>
    <artifactId>stowage</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>stowage-csi-driver</artifactId>

  <dependencies>
    <dependency>
      <groupId>io.stowage</groupId>
      <artifactId>stowage-protocol</artifactId>
    </dependency>
    <dependency>
      <groupId>io.stowage</groupId>
      <artifactId>stowage-resources</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>io.github.ascopes</groupId>
        <artifactId>protobuf-maven-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
