<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%level %logger{0}: %message%n</pattern>
    </encoder>
  </appender>
  <!-- -Dlog=info shows what the code in the tests' own process logs. -->
  <root level="${log:-error}">
    <appender-ref ref="console"/>
  </root>
</configuration>
