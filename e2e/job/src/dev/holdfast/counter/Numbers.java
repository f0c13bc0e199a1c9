package dev.holdfast.counter;

import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource;
import org.apache.flink.api.connector.source.lib.util.IteratorSourceReader;
import org.apache.flink.api.connector.source.util.ratelimit.GuavaRateLimiter;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimitedSourceReader;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.util.NumberSequenceIterator;

/**
 * Emits 1, 2, 3 and so on, slowly. The sequence in its state has no end, and only the reader knows
 * where to stop, so an upgrade can move the end of a job that it restores.
 */
final class Numbers extends NumberSequenceSource {
    private static final long serialVersionUID = 1;
    private static final int PER_SECOND = 5;

    private final long end;
    private final long pending;

    Numbers(long end, long pending) {
        super(1, Long.MAX_VALUE - 1);
        this.end = end;
        this.pending = pending;
    }

    @Override
    public SourceReader<Long, NumberSequenceSplit> createReader(SourceReaderContext context) {
        context.metricGroup().setPendingRecordsGauge(() -> pending);
        var reader = new IteratorSourceReader<Long, NumberSequenceIterator, NumberSequenceSplit>(context) {
            private long latest;

            @Override
            protected Long convert(Long number) {
                latest = number;
                return number;
            }

            @Override
            public InputStatus pollNext(ReaderOutput<Long> output) {
                return latest >= end ? InputStatus.END_OF_INPUT : super.pollNext(output);
            }
        };
        return new RateLimitedSourceReader<>(reader, new GuavaRateLimiter(PER_SECOND));
    }
}
