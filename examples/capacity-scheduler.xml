<?xml version="1.0" encoding="UTF-8"?>
<!-- A made-up campus cluster. Try: allot config convert examples/capacity-scheduler.xml -->
<configuration>
  <property><name>yarn.scheduler.capacity.root.queues</name><value>default,teaching,research</value></property>
  <property><name>yarn.scheduler.capacity.root.acl_submit_applications</name><value> </value></property>
  <property><name>yarn.scheduler.capacity.root.acl_administer_queue</name><value> operators</value></property>
  <property><name>yarn.scheduler.capacity.resource-calculator</name><value>org.apache.hadoop.yarn.util.resource.DominantResourceCalculator</value></property>
  <property><name>yarn.scheduler.capacity.queue-mappings</name><value>g:students:teaching.%user,u:pipeline:genomics</value></property>
  <property><name>yarn.scheduler.capacity.node-locality-delay</name><value>25</value></property>

  <property><name>yarn.scheduler.capacity.root.default.capacity</name><value>5</value></property>
  <property><name>yarn.scheduler.capacity.root.default.maximum-capacity</name><value>20</value></property>
  <property><name>yarn.scheduler.capacity.root.default.acl_submit_applications</name><value>*</value></property>
  <property><name>yarn.scheduler.capacity.root.default.accessible-node-labels</name><value> </value></property>

  <property><name>yarn.scheduler.capacity.root.teaching.capacity</name><value>30</value></property>
  <property><name>yarn.scheduler.capacity.root.teaching.acl_submit_applications</name><value> students,tutors</value></property>
  <property><name>yarn.scheduler.capacity.root.teaching.accessible-node-labels</name><value> </value></property>
  <property><name>yarn.scheduler.capacity.root.teaching.maximum-application-lifetime</name><value>14400</value></property>
  <property><name>yarn.scheduler.capacity.root.teaching.auto-create-child-queue.enabled</name><value>true</value></property>
  <property><name>yarn.scheduler.capacity.root.teaching.leaf-queue-template.capacity</name><value>2</value></property>
  <property><name>yarn.scheduler.capacity.root.teaching.leaf-queue-template.maximum-capacity</name><value>10</value></property>

  <property><name>yarn.scheduler.capacity.root.research.capacity</name><value>65</value></property>
  <property><name>yarn.scheduler.capacity.root.research.queues</name><value>genomics,climate</value></property>
  <property><name>yarn.scheduler.capacity.root.research.acl_submit_applications</name><value>pipeline faculty</value></property>
  <property><name>yarn.scheduler.capacity.root.research.accessible-node-labels.gpu.capacity</name><value>100</value></property>
  <property><name>yarn.scheduler.capacity.root.research.genomics.capacity</name><value>2w</value></property>
  <property><name>yarn.scheduler.capacity.root.research.genomics.accessible-node-labels.gpu.capacity</name><value>100</value></property>
  <property><name>yarn.scheduler.capacity.root.research.genomics.ordering-policy</name><value>fair</value></property>
  <property><name>yarn.scheduler.capacity.root.research.genomics.minimum-user-limit-percent</name><value>25</value></property>
  <property><name>yarn.scheduler.capacity.root.research.climate.capacity</name><value>1w</value></property>
  <property><name>yarn.scheduler.capacity.root.research.climate.accessible-node-labels</name><value> </value></property>
  <property><name>yarn.scheduler.capacity.root.research.climate.disable_preemption</name><value>true</value></property>
</configuration>
