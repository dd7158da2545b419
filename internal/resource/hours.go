package resource

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"time"
)

const millisInAnHour = float64(time.Hour / time.Millisecond)

// Hours is an amount of a resource times a time. It counts the resource's smallest unit for a millisecond,
// in 128 bits with a sign. So no sum is rounded, and an exbibyte may be counted for a billion years.
type Hours struct{ high, low uint64 }

// HoursOf returns an amount times some milliseconds. Either may be negative.
//
//nolint:gosec // The conversions are those of two's complement.
func HoursOf(amount, millis int64) Hours {
	high, low := bits.Mul64(uint64(amount), uint64(millis))
	high -= uint64(amount>>63)&uint64(millis) + uint64(millis>>63)&uint64(amount)
	return Hours{high, low}
}

// Plus returns the sum.
func (h Hours) Plus(other Hours) Hours {
	low, carry := bits.Add64(h.low, other.low, 0)
	return Hours{h.high + other.high + carry, low}
}

// Minus returns the difference.
func (h Hours) Minus(other Hours) Hours {
	low, borrow := bits.Sub64(h.low, other.low, 0)
	return Hours{h.high - other.high - borrow, low}
}

// Compare is negative if h is less than other.
//
//nolint:gosec // As above.
func (h Hours) Compare(other Hours) int {
	return cmp.Or(cmp.Compare(int64(h.high), int64(other.high)), cmp.Compare(h.low, other.low))
}

// IsZero reports whether there are none.
func (h Hours) IsZero() bool { return h == Hours{} }

// Float is the number of the resource's smallest units times milliseconds.
func (h Hours) Float() float64 {
	if h.Compare(Hours{}) < 0 {
		return -Hours{}.Minus(h).Float()
	}
	return math.Ldexp(float64(h.high), 64) + float64(h.low)
}

// hourUnit is the amount of which people count hours: a core, a GiB, or one of anything else.
func hourUnit(name string) float64 {
	if inBytes(name) {
		return 1 << 30
	}
	return float64(Unit(name))
}

// In returns the hours of a resource as people count them: core-hours, GiB-hours, or hours of one device.
func (h Hours) In(name string) float64 { return h.Float() / (hourUnit(name) * millisInAnHour) }

// MostHours is the most that ToHours takes.
const MostHours = 1e15

// ToHours is the inverse of In, for a number from 0 to MostHours.
func ToHours(name string, hours float64) Hours {
	exact := math.Round(hours * hourUnit(name) * millisInAnHour)
	high := math.Floor(math.Ldexp(exact, -64))
	return Hours{uint64(high), uint64(exact - math.Ldexp(high, 64))}
}

// HoursName is what In counts of a resource, as in "GiB-hours of memory".
func HoursName(name string) string {
	if inBytes(name) {
		return "GiB-hours of " + name
	}
	return "hours of " + name
}

// RoundHours writes hours or a cost for people: to two decimals, or to as many as it takes to show two digits.
func RoundHours(hours float64) string {
	decimals := 2
	if hours > 0 {
		decimals = max(decimals, 1-int(math.Floor(math.Log10(hours))))
	}
	text := strconv.FormatFloat(hours, 'f', decimals, 64)
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}

// Append adds the hours to some bytes, as two varints. The lower has 63 bits, which take nine bytes at most.
func (h Hours) Append(to []byte) []byte {
	to = binary.AppendUvarint(to, h.low&math.MaxInt64)
	return binary.AppendUvarint(to, h.high<<1|h.low>>63)
}

// ReadHours reads what Append has written of hours that are not negative. It returns the number of bytes, or 0 if they are no hours.
func ReadHours(from []byte) (Hours, int) {
	lower, n := binary.Uvarint(from)
	if n <= 0 {
		return Hours{}, 0
	}
	upper, m := binary.Uvarint(from[n:])
	if m <= 0 {
		return Hours{}, 0
	}
	return Hours{upper >> 1, lower | upper<<63}, n + m
}
