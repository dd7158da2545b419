package usage

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/resource"
)

// MaxSheet is the most bytes of a sheet.
const MaxSheet = 200 << 10

// Others stands for the names that were folded together. No queue or namespace can have it.
const Others = "(others)"

// seal returns the sheet of some rows. If that would be too large, it first folds
// rows together, the smallest first, and reports that it has. No hour is lost by that.
func seal(rows Rows[Key]) (sheet Sheet, folded bool) {
	sheet = encode(rows)
	for len(sheet) > MaxSheet {
		folded = true
		if !foldSome(rows, 1-float64(MaxSheet)/float64(len(sheet))) {
			foldResources(rows)
		}
		sheet = encode(rows)
	}
	return sheet, folded
}

// folds make a key coarser, or leave it as it is. Each is used only when those before it change nothing more.
var folds = []func(*Key){
	func(k *Key) { k.User = Others },
	func(k *Key) { k.Namespace = Others },
	func(k *Key) { k.Queue = parentOf(k.Queue) },
	func(k *Key) { k.Group = "" },
	func(k *Key) { k.Pool = Others },
}

// parentOf returns root for root.
func parentOf(path string) string {
	if dot := strings.LastIndexByte(path, '.'); dot >= 0 {
		return path[:dot]
	}
	return path
}

// foldSome folds some part of the rows, or a little more. It reports whether any could be folded.
func foldSome(rows Rows[Key], part float64) bool {
	const spare = 0.02
	smallestFirst := bySize(rows)
	for _, fold := range folds {
		most := 1 + int((part+spare)*float64(len(rows)))
		done := 0
		for _, key := range smallestFirst {
			coarser := key
			fold(&coarser)
			if coarser != key && done < most {
				rows.At(coarser).AddAll(*rows[key])
				delete(rows, key)
				done++
			}
		}
		if done > 0 {
			return true
		}
	}
	return false
}

// bySize orders rows by their greatest share of any resource's hours, the least first.
func bySize(rows Rows[Key]) []Key {
	totals := map[string]resource.Hours{}
	for _, row := range rows {
		for _, cell := range *row {
			totals[cell.Resource] = totals[cell.Resource].Plus(cell.Hours)
		}
	}
	shares := make(map[Key]float64, len(rows))
	for key, row := range rows {
		for _, cell := range *row {
			shares[key] = max(shares[key], cell.Hours.Float()/totals[cell.Resource].Float())
		}
	}
	return slices.SortedFunc(maps.Keys(rows), func(a, b Key) int {
		if shares[a] != shares[b] {
			return cmp.Compare(shares[a], shares[b])
		}
		return a.compare(b)
	})
}

// foldResources is the last resort, when the names of the resources alone fill a sheet. It keeps those that came first.
func foldResources(rows Rows[Key]) {
	for _, row := range rows {
		kept := slices.Clone((*row)[:len(*row)/2])
		for _, cell := range (*row)[len(kept):] {
			cell.Resource = Others
			kept.Add(cell)
		}
		*row = kept
	}
}
