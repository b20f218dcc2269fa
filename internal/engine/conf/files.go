package conf

import (
	"maps"
	"slices"
	"strings"
)

// Files holds the settings of file sources. The zero value is Spark's default.
type Files struct {
	DynamicOverwrite bool   // an overwrite replaces only the partitions that it writes
	NoTypeInference  bool   // discovered partition columns are strings
	MergeSchema      bool   // of Parquet files
	Compression      string // of Parquet files, in upper case
	TimestampType    string // in which Parquet stores timestamps

	// How Parquet's ancient dates and INT96 timestamps are rebased.
	DateRebaseInRead, DateRebaseInWrite, Int96RebaseInRead, Int96RebaseInWrite string
}

func init() {
	rebase := []string{"CORRECTED", "LEGACY", "EXCEPTION"}
	maps.Copy(readers, map[string]func(s *Settings, value string) bool{
		"spark.sql.sources.partitionOverwriteMode": func(s *Settings, v string) bool {
			s.Files.DynamicOverwrite = strings.EqualFold(v, "DYNAMIC")
			return s.Files.DynamicOverwrite || strings.EqualFold(v, "STATIC")
		},
		"spark.sql.sources.partitionColumnTypeInference.enabled": func(s *Settings, v string) bool {
			s.Files.NoTypeInference = strings.EqualFold(v, "false")
			return s.Files.NoTypeInference || strings.EqualFold(v, "true")
		},
		"spark.sql.parquet.mergeSchema": func(s *Settings, v string) bool { return readBool(&s.Files.MergeSchema, v) },
		"spark.sql.parquet.compression.codec": func(s *Settings, v string) bool {
			return readChoice(&s.Files.Compression, v, "NONE", "UNCOMPRESSED", "SNAPPY", "GZIP", "LZ4", "LZ4_RAW", "ZSTD")
		},
		"spark.sql.parquet.outputTimestampType": func(s *Settings, v string) bool {
			return readChoice(&s.Files.TimestampType, v, "INT96", "TIMESTAMP_MICROS", "TIMESTAMP_MILLIS")
		},
		"spark.sql.parquet.datetimeRebaseModeInRead":  func(s *Settings, v string) bool { return readChoice(&s.Files.DateRebaseInRead, v, rebase...) },
		"spark.sql.parquet.datetimeRebaseModeInWrite": func(s *Settings, v string) bool { return readChoice(&s.Files.DateRebaseInWrite, v, rebase...) },
		"spark.sql.parquet.int96RebaseModeInRead":     func(s *Settings, v string) bool { return readChoice(&s.Files.Int96RebaseInRead, v, rebase...) },
		"spark.sql.parquet.int96RebaseModeInWrite":    func(s *Settings, v string) bool { return readChoice(&s.Files.Int96RebaseInWrite, v, rebase...) },
	})
}

func readChoice(into *string, value string, choices ...string) bool {
	*into = strings.ToUpper(value)
	return slices.Contains(choices, *into)
}
