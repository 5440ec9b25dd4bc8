# For SupportBundleTest, which puts a secret of its own in place of each name in double angle brackets.
image: {pullSecrets: [registry]}
node:
  podAnnotations: {example.com/note: "<<a pod's annotation>>"}
  podLabels: {example.com/note: "<<a pod's label>>"}
  extraVolumes:
    - {name: vault, csi: {driver: other.example.com, volumeAttributes: {login: "<<an option of a pod's volume>>"}}}
  agent:
    javaOptions: -Xmx256m -Dlogin=<<a Java option>>
    extraEnv:
      - {name: HTTPS_PROXY, value: "http://user:<<the proxy's password>>@proxy.example:3128"}
      - {name: INNOCENT, value: "<<a variable>>"}
operator:
  extraEnv:
    - {name: INNOCENT, value: "<<a variable of the operator>>"}
