package dev.holdfast.counter;

import java.util.Iterator;
import java.util.List;

/**
 * The job's arguments.
 *
 * @param journal {@code --journal FILE}: where to write; required
 * @param records {@code --records N}: finish after the record with this number
 * @param failAt {@code --fail-at N}: fail for good on reaching this record
 * @param failInMain {@code --fail-in-main}: throw before any job is submitted
 * @param spareState {@code --spare-state}: add a stateful operator, for a later build to drop
 * @param oneSource {@code --one-source}: keep to one source, also where reactive mode would add more
 * @param pending {@code --pending N}: report this many records as waiting to be read
 */
record Options(String journal, long records, long failAt, boolean failInMain, boolean spareState, boolean oneSource, long pending) {
    static Options parse(String[] args) {
        String journal = null;
        long records = Long.MAX_VALUE;
        long failAt = Long.MAX_VALUE;
        boolean failInMain = false;
        boolean spareState = false;
        boolean oneSource = false;
        long pending = 0;
        for (Iterator<String> rest = List.of(args).iterator(); rest.hasNext(); ) {
            String flag = rest.next();
            switch (flag) {
                case "--journal" -> journal = value(flag, rest);
                case "--records" -> records = Long.parseLong(value(flag, rest));
                case "--fail-at" -> failAt = Long.parseLong(value(flag, rest));
                case "--fail-in-main" -> failInMain = true;
                case "--spare-state" -> spareState = true;
                case "--one-source" -> oneSource = true;
                case "--pending" -> pending = Long.parseLong(value(flag, rest));
                default -> throw new IllegalArgumentException(
                        "unknown argument " + flag + "; use --journal, --records, --fail-at, --fail-in-main, --spare-state, --one-source or --pending");
            }
        }
        if (journal == null) {
            throw new IllegalArgumentException("--journal FILE is required");
        }
        return new Options(journal, records, failAt, failInMain, spareState, oneSource, pending);
    }

    private static String value(String flag, Iterator<String> rest) {
        if (!rest.hasNext()) {
            throw new IllegalArgumentException(flag + " needs a value");
        }
        return rest.next();
    }
}
