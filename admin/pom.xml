<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.stowage</groupId>
    <artifactId>stowage</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>stowage-admin</artifactId>

  <dependencies>
    <dependency>
      <groupId>io.stowage</groupId>
      <artifactId>stowage-data-plane</artifactId>
    </dependency>
    <dependency>
      <groupId>io.stowage</groupId>
      <artifactId>stowage-resources</artifactId>
    </dependency>
    <dependency>
      <groupId>io.stowage</groupId>
      <artifactId>stowage-operator</artifactId>
    </dependency>
  </dependencies>
</project>
