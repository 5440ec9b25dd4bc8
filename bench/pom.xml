<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.stowage</groupId>
    <artifactId>stowage</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>stowage-bench</artifactId>

  <dependencies>
    <dependency>
      <groupId>io.stowage</groupId>
      <artifactId>stowage-admin</artifactId>
    </dependency>
    <dependency>
      <groupId>com.google.errorprone</groupId>
      <artifactId>error_prone_annotations</artifactId>
    </dependency>
    <dependency>
      <groupId>org.hdrhistogram</groupId>
      <artifactId>HdrHistogram</artifactId>
    </dependency>
  </dependencies>
</project>
