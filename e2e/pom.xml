<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.stowage</groupId>
    <artifactId>stowage</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>stowage-e2e</artifactId>

  <properties>
    <excludedGroups>benchmark,soak</excludedGroups>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.stowage</groupId>
      <artifactId>stowage-cli</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.stowage</groupId>
      <artifactId>stowage-data-plane</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.stowage</groupId>
      <artifactId>stowage-operator</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.seleniumhq.selenium</groupId>
      <artifactId>selenium-chrome-driver</artifactId>
      <version>4.53.0</version>
      <scope>test</scope>
    </dependency>
    <!-- Only for the axe.min.js in it. -->
    <dependency>
      <groupId>com.deque.html.axe-core</groupId>
      <artifactId>selenium</artifactId>
      <version>4.11.1</version>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- The tests mostly wait, or keep one core busy in the guest. -->
          <forkCount>3</forkCount>
          <runOrder>alphabetical</runOrder>
          <!-- Pools need a real disk, and /tmp is often memory. -->
          <argLine>${test.jvm.flags} -XX:TieredStopAtLevel=1 -Dfork=${surefire.forkNumber} "-Djava.io.tmpdir=${project.build.directory}"</argLine>
        </configuration>
        <executions>
          <!-- These tests run the packaged program, so they belong to "verify" and not to "test". -->
          <execution>
            <id>default-test</id>
            <phase>integration-test</phase>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
