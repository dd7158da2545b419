package v1

// Hours are resource-hours by resource: core-hours of vcore, GiB-hours of what is in bytes, and else hours of one. A name that is absent has none.
type Hours map[string]float64

// UsageReport is the hours of some days.
type UsageReport struct {
	// From and To are the first and the last day, in TimeZone. They are cut to what is kept.
	From     string `json:"from"`
	To       string `json:"to"`
	TimeZone string `json:"timeZone"`
	// By is what the items are: queue, user, group, namespace or pool.
	By string `json:"by"`
	// Partial is set for a caller who may not see every namespace, and is shown the work of their own.
	Partial bool `json:"partial"`
	// Priced is set if the configuration has prices.
	Priced   bool     `json:"priced"`
	Currency string   `json:"currency,omitempty"`
	Total    UsageRow `json:"total"`
	// Items are in the order of their names.
	Items []UsageRow `json:"items"`
	// Step is day, or month if the usage goes back further than days are kept.
	Step string `json:"step"`
	// Steps has the total of each day or month, named by its first day.
	Steps []UsageRow `json:"steps"`
}

// UsageRow is the hours under one name.
type UsageRow struct {
	Name string `json:"name"`
	// Used is by pods, from their binding to their end.
	Used Hours `json:"used,omitempty"`
	// Held was kept for members of gangs that did not run yet.
	Held Hours `json:"held,omitempty"`
	// Withheld stood idle for gangs with a reservation.
	Withheld Hours `json:"withheld,omitempty"`
	// Lost is the whole run of each evicted pod, on the day of its eviction. Used has those hours too.
	Lost Hours `json:"lost,omitempty"`
	// Cost is that of Used, at the prices now in force.
	Cost float64 `json:"cost,omitempty"`
}

// Budget is how one budget stands in one resource. Its figures are hours, counted as in Hours.
type Budget struct {
	Queue string `json:"queue"`
	// User or Group is set for the budget of a limit.
	User     string `json:"user,omitempty"`
	Group    string `json:"group,omitempty"`
	Resource string `json:"resource"`
	// Period is day, week, month or quarter.
	Period string  `json:"period"`
	Hours  float64 `json:"hours"`
	Spent  float64 `json:"spent"`
	// Committed is what running pods will take until their declared ends.
	Committed float64 `json:"committed"`
	// Renews is the first day of the next period.
	Renews string `json:"renews"`
}

// BudgetList has budgets by queue, user and group.
type BudgetList struct {
	Paging
	Items []Budget `json:"items"`
}
