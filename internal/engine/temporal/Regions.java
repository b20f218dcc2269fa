import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneRules;
import java.util.TreeSet;
import java.util.zip.CRC32;

/** Writes regions.txt from this JDK's zone database. See regions.go, whose eras these are. */
class Regions {
    static final int[] YEARS = {1800, 1946, 1969, 1980, 2022, 2100};

    public static void main(String[] args) throws Exception {
        var lines = new TreeSet<String>();
        ZoneId.SHORT_IDS.forEach((abbreviation, id) -> lines.add(abbreviation + " " + id));
        for (String id : ZoneId.getAvailableZoneIds()) {
            var line = new StringBuilder(id);
            for (int era = 1; era < YEARS.length; era++) {
                line.append(checksum(ZoneId.of(id).getRules(), newYear(YEARS[era - 1]), newYear(YEARS[era])));
            }
            lines.add(line.toString());
        }
        Files.write(Path.of(args[0]), lines);
    }

    static Instant newYear(int year) {
        return LocalDate.of(year, 1, 1).atStartOfDay().toInstant(ZoneOffset.UTC);
    }

    static String checksum(ZoneRules rules, Instant at, Instant end) {
        var sum = new CRC32();
        while (at.isBefore(end)) {
            sum.update(ByteBuffer.allocate(12).putLong(at.getEpochSecond()).putInt(rules.getOffset(at).getTotalSeconds()).array());
            var next = rules.nextTransition(at);
            at = next == null ? end : next.getInstant();
        }
        return String.format(" %06x", sum.getValue() >> 8);
    }
}
