# The counter job and a file system plugin on top of a Flink image, compiled against that image's own jars.
ARG JDK_IMAGE=docker.io/library/eclipse-temurin:17-jdk
ARG FLINK_REPOSITORY=docker.io/library/flink
ARG FLINK_VERSION=2.3.0

FROM ${FLINK_REPOSITORY}:${FLINK_VERSION}-java17 AS flink

FROM ${JDK_IMAGE} AS build
COPY --from=flink /opt/flink/lib/flink-dist-*.jar /flink/
COPY src /src
RUN javac -proc:none -classpath '/flink/*' -d /classes /src/dev/holdfast/counter/*.java \
 && jar --create --file /counter.jar --main-class dev.holdfast.counter.CounterJob -C /classes .
COPY attic /attic
RUN javac -proc:none -classpath '/flink/*' -d /attic /src/dev/holdfast/attic/*.java \
 && jar --create --file /attic.jar -C /attic .

FROM ${FLINK_REPOSITORY}:${FLINK_VERSION}-java17
COPY --from=build /counter.jar /opt/flink/usrlib/counter.jar
COPY --from=build /attic.jar /opt/flink/plugins/attic/attic.jar
