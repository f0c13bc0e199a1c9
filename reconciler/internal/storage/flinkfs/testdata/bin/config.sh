# Stands in for Flink's script of this name. The test names the program that stands in for Java.
JAVA_RUN=$TEST_JAVA
FLINK_ENV_JAVA_OPTS='-Dall="two words"'
FLINK_ENV_JAVA_OPTS_JM=-Djobmanager
INTERNAL_HADOOP_CLASSPATHS=hadoop.jar
constructFlinkClassPath() { echo flink.jar; }
