package dev.holdfast.counter;

import java.io.IOException;
import java.util.Objects;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;

/** Counts the records of each key. They take turns, so a record's number says what its count must be. */
final class Count extends RichMapFunction<Tuple2<String, Long>, Long> {
    private static final long serialVersionUID = 1;

    private final Journal journal;
    private final int keys;
    private transient ValueState<Long> state;

    Count(Journal journal, int keys) {
        this.journal = journal;
        this.keys = keys;
    }

    @Override
    public void open(OpenContext context) {
        state = getRuntimeContext().getState(new ValueStateDescriptor<>("count", Types.LONG));
    }

    @Override
    public Long map(Tuple2<String, Long> record) throws IOException, InterruptedException {
        journal.bearLoad();
        long count = Objects.requireNonNullElse(state.value(), 0L) + 1;
        state.update(count);
        long expected = (record.f1 - 1) / keys + 1;
        journal.counted(record.f0, record.f1, count, expected, getRuntimeContext().getTaskInfo().getNumberOfParallelSubtasks());
        return count;
    }
}
