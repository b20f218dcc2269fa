package functions

import (
	encoding "encoding/binary"

	"github.com/cespare/xxhash/v2"

	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func init() {
	declare([]function{
		{Name: "hash", Args: hashable, Result: is(types.Integer), Null: never, Compile: eager(hashing(types.Murmur3{}))},
		{Name: "xxhash64", Args: hashable, Result: is(types.Long), Null: never, Compile: eager(hashing(xxHasher{}))},
	})
}

func hashable(c *call) {
	args(anyType, repeated(anyType))(c)
	for _, arg := range c.Args {
		if arg.Type.Has(types.MapKind) {
			panic(mismatch("HASH_MAP_TYPE", "%s holds a map, which %s does not take: equal maps may differ in order.", Text(arg), c.Name))
		}
		if arg.Type.Has(types.CalendarKind) { // Spark hashes one as a constant unlike one in a row
			panic(declineTypes(c))
		}
	}
}

func hashing(hasher types.Hasher) func(*call, []any) any {
	return func(c *call, values []any) any {
		hash := int64(types.HashSeed)
		for i, value := range values {
			hash = types.Hash(hasher, value, c.Args[i].Type, hash)
		}
		return hash
	}
}

type xxHasher struct{}

func (h xxHasher) Int(n int32, seed int64) int64 {
	return h.Bytes(encoding.LittleEndian.AppendUint32(nil, uint32(n)), seed)
}

func (h xxHasher) Long(n, seed int64) int64 {
	return h.Bytes(encoding.LittleEndian.AppendUint64(nil, uint64(n)), seed)
}

func (xxHasher) Bytes(data []byte, seed int64) int64 {
	digest := xxhash.NewWithSeed(uint64(seed))
	_, _ = digest.Write(data) // it never fails
	return int64(digest.Sum64())
}
