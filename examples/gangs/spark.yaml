# A Spark job whose driver starts only when there is room for its executors too.
#
# spark-operator must run with controller.batchScheduler.enable=true. It then writes the task groups and the scheduler
# name "yunikorn", which allot must answer to. The service account is the one that the operator's chart makes.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: pi
  namespace: default
spec:
  type: Scala
  mode: cluster
  sparkVersion: 4.2.1
  image: apache/spark:4.2.1
  mainClass: org.apache.spark.examples.SparkPi
  mainApplicationFile: local:///opt/spark/examples/jars/spark-examples.jar
  arguments: ["2000"]
  batchScheduler: yunikorn
  batchSchedulerOptions:
    queue: root.default
  driver:
    cores: 1
    memory: 1g
    serviceAccount: spark-operator-spark
    annotations:
      allot.dev/prefer-topology: topology.kubernetes.io/zone
      allot.dev/gang-timeout: 5m   # how long the executors' room is held
  executor:
    instances: 4
    cores: 1
    memory: 1g
