#!/usr/bin/env bash
# Runs a main class with the Java, class path and options that this image gives a JobManager.
# Arguments: a jar, and the class in it.

# Flink's config.sh finds its installation from $0, which the caller sets to a file in Flink's bin folder.
# shellcheck disable=SC1091 # It is in the image.
. "$(dirname "$0")/config.sh"

# The options are shell text by Flink's definition.
eval "options=($FLINK_ENV_JAVA_OPTS $FLINK_ENV_JAVA_OPTS_JM)"

# shellcheck disable=SC2154 # The line above sets it.
exec "$JAVA_RUN" -XX:TieredStopAtLevel=1 "${options[@]}" "-Djava.io.tmpdir=$TMPDIR" \
  -classpath "$(constructFlinkClassPath):$INTERNAL_HADOOP_CLASSPATHS:$1" "$2"
