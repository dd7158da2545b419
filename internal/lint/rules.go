//go:build ruleguard

// Package lint has the project's own rules, which golangci-lint runs through gocritic.
//
// An if or a switch may open only with a declaration. A reader who skims the
// conditions would miss any other statement there.
package lint

import "github.com/quasilyte/go-ruleguard/dsl"

// sideEffectInIf looks for an assignment, since no pattern matches an if with every
// chain of else. Any other statement there is found by gocritic's own initClause.
func sideEffectInIf(m dsl.Matcher) {
	m.Match(
		`$*_ = $*_`,
		`$_ += $_`, `$_ -= $_`, `$_ *= $_`, `$_ /= $_`, `$_ %= $_`,
		`$_ &= $_`, `$_ |= $_`, `$_ ^= $_`, `$_ &^= $_`, `$_ <<= $_`, `$_ >>= $_`,
	).
		Where(m["$$"].Node.Parent().Is("IfStmt")).
		Report(`an if may open only with :=, so give this a statement of its own`)
}

func sideEffectInSwitch(m dsl.Matcher) {
	m.Match(
		`switch $first; { $*_ }`,
		`switch $first; $_ { $*_ }`,
		`switch $first; $_.(type) { $*_ }`,
		`switch $first; $_ := $_.(type) { $*_ }`,
	).
		Where(!m["first"].Text.Matches(`^[\w\s,]+:=`)).
		Report(`a switch may open only with :=, so give $first a statement of its own`)
}
