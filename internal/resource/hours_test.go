package resource

import (
	"math"
	"math/big"
	"testing"

	"pgregory.net/rapid"
)

func TestHoursAreExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var sum Hours
		want := new(big.Int)
		for range 4 {
			amount := rapid.Int64().Draw(t, "amount")
			millis := rapid.Int64Range(-1<<50, 1<<50).Draw(t, "millis")
			sum = sum.Plus(HoursOf(amount, millis))
			want.Add(want, new(big.Int).Mul(big.NewInt(amount), big.NewInt(millis)))
		}
		if sum.Compare(Hours{}) != want.Sign() {
			t.Fatalf("%v has not the sign of %v", sum, want)
		}
		if want.Sign() < 0 {
			sum = Hours{}.Minus(sum)
		}
		read, _ := ReadHours(sum.Append(nil))
		got := new(big.Int).Lsh(new(big.Int).SetUint64(read.high), 64)
		if got.Add(got, new(big.Int).SetUint64(read.low)).CmpAbs(want) != 0 {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestHoursAsPeopleCountThem(t *testing.T) {
	const hour = 3_600_000
	for want, hours := range map[string]float64{
		"0":                HoursOf(0, hour).In(VCoreName),
		"1.5":              HoursOf(1500, hour).In(VCoreName),
		"0.00000000028":    HoursOf(1, 1).In(VCoreName),
		"20":               HoursOf(10<<30, 2*hour).In(MemoryName),
		"9405978378240000": HoursOf(1<<60, 1000*365*24*hour).In(MemoryName),
	} {
		if got := RoundHours(hours); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if ToHours(VCoreName, 0.01) != HoursOf(4000, 9000) || math.Abs(ToHours(MemoryName, MostHours).In(MemoryName)-MostHours) > 1 {
		t.Error("ToHours is not the inverse of In")
	}
}
