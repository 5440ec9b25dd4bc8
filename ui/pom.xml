<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.stowage</groupId>
    <artifactId>stowage</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>stowage-ui</artifactId>

  <properties>
    <esbuild.version>0.25.10</esbuild.version>
    <esbuild.platform>linux-x64</esbuild.platform>
    <esbuild.jar>${org.mvnpm.at.esbuild:linux-x64:jar}</esbuild.jar>
    <!-- package.json names the same two versions, for the type checker. -->
    <preact.version>10.26.4</preact.version>
    <uplot.version>1.6.30</uplot.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.stowage</groupId>
      <artifactId>stowage-admin</artifactId>
    </dependency>
    <!-- These two are bundled into the page. As runtime dependencies, they are in the SBOM, and their licences ship. -->
    <dependency>
      <groupId>org.webjars.npm</groupId>
      <artifactId>preact</artifactId>
      <version>${preact.version}</version>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>org.webjars.npm</groupId>
      <artifactId>uplot</artifactId>
      <version>${uplot.version}</version>
      <scope>runtime</scope>
    </dependency>
    <!-- A static program, so that the build needs no Node. -->
    <dependency>
      <groupId>org.mvnpm.at.esbuild</groupId>
      <artifactId>${esbuild.platform}</artifactId>
      <version>${esbuild.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <version>3.2.0</version>
        <executions>
          <execution>
            <id>bundle-page</id>
            <phase>generate-resources</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <property name="web" value="${project.build.directory}/web"/>
                <property name="esbuild" value="${web}/${esbuild.platform}/${esbuild.version}/bin/esbuild"/>
                <unzip dest="${web}" overwrite="false">
                  <file file="${org.webjars.npm:preact:jar}"/>
                  <file file="${org.webjars.npm:uplot:jar}"/>
                  <file file="${esbuild.jar}"/>
                  <patternset includes="META-INF/resources/*/*/**"/>
                  <cutdirsmapper dirs="3"/>
                </unzip>
                <chmod file="${esbuild}" perm="+x"/>
                <exec executable="${esbuild}" dir="${project.basedir}" failonerror="true">
                  <arg line="app=src/main/web/main.tsx --bundle --minify --format=esm --target=es2022 --log-level=warning"/>
                  <arg value="--alias:preact=./target/web/preact/${preact.version}"/>
                  <arg value="--alias:uplot=./target/web/uplot/${uplot.version}"/>
                  <arg value="--outdir=${project.build.outputDirectory}/io/stowage/ui/page"/>
                </exec>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>arm64</id>
      <activation>
        <os>
          <arch>aarch64</arch>
        </os>
      </activation>
      <properties>
        <esbuild.platform>linux-arm64</esbuild.platform>
        <esbuild.jar>${org.mvnpm.at.esbuild:linux-arm64:jar}</esbuild.jar>
      </properties>
    </profile>
  </profiles>
</project>
