# The job that the fleet is made of. Its name and namespace are replaced wherever they stand.
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: job-00000
  namespace: team-000
  labels: {app.kubernetes.io/name: job-00000, app.kubernetes.io/managed-by: Helm, team: team-000}
  annotations: {meta.helm.sh/release-name: job-00000, meta.helm.sh/release-namespace: team-000}
spec:
  image: registry.example/team-000/job-00000:4.18.2
  flinkVersion: v1_20
  serviceAccount: flink
  flinkConfiguration:
    taskmanager.numberOfTaskSlots: "2"
    taskmanager.memory.managed.fraction: "0.5"
    execution.checkpointing.interval: 10 s
    execution.checkpointing.timeout: 10 min
    execution.checkpointing.incremental: "true"
    execution.checkpointing.dir: s3://state/team-000/job-00000/checkpoints
    execution.checkpointing.savepoint-dir: s3://state/team-000/job-00000/savepoints
    high-availability.type: kubernetes
    high-availability.storageDir: s3://state/ha
    kubernetes.rest-service.exposed.type: Headless_ClusterIP # Copies could not share an address.
    state.backend.type: rocksdb
    restart-strategy.type: exponential-delay
    metrics.reporter.prom.factory.class: org.apache.flink.metrics.prometheus.PrometheusReporterFactory
    metrics.reporter.prom.port: "9249"
  podTemplate:
    metadata:
      labels: {team: team-000}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9249"}
    spec:
      nodeSelector: {pool: streaming}
      tolerations:
        - {key: dedicated, operator: Equal, value: streaming, effect: NoSchedule}
      securityContext: {runAsNonRoot: true, runAsUser: 9999, fsGroup: 9999}
      containers:
        - name: flink-main-container
          env:
            - {name: KAFKA_BOOTSTRAP_SERVERS, value: "kafka-0.kafka:9092,kafka-1.kafka:9092,kafka-2.kafka:9092"}
            - {name: ENABLE_BUILT_IN_PLUGINS, value: flink-s3-fs-presto-1.20.0.jar}
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          ports:
            - {name: metrics, containerPort: 9249}
          volumeMounts:
            - {name: logs, mountPath: /opt/flink/log}
            - {name: scratch, mountPath: /tmp}
        - name: log-shipper
          image: registry.example/platform/log-shipper:3.1.9
          resources:
            requests: {cpu: 20m, memory: 32Mi}
            limits: {memory: 64Mi}
          volumeMounts:
            - {name: logs, mountPath: /logs, readOnly: true}
      volumes:
        - {name: logs, emptyDir: {}}
        - {name: scratch, emptyDir: {sizeLimit: 20Gi}}
  jobManager:
    resource: {cpu: 1, memory: 2Gi}
  taskManager:
    resource: {cpu: 2, memory: 4Gi}
  job:
    jarURI: local:///opt/flink/usrlib/job.jar
    entryClass: com.example.streaming.Main
    args: [--input-topic, job-00000-in, --output-topic, job-00000-out, --group, team-000.job-00000]
    parallelism: 4
    upgradeMode: savepoint
