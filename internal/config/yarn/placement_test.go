package yarn

import (
	"strings"
	"testing"
)

func TestAccess(t *testing.T) {
	const closed = "root.acl_submit_applications= ; root.acl_administer_queue= ;"
	for _, c := range []struct{ name, settings, in, out, note string }{
		{"root is open by default", "root.a.acl_submit_applications=ann", "ann|bob", "", "everyone may submit to every queue"},
		{"users and groups", closed + "root.a.acl_submit_applications=ann,bob ops, dev", "ann|bob|cy dev", "cy|ops", "usergroupresolver"},
		{"only groups", closed + "root.a.acl_submit_applications= ops", "cy ops", "ops", ""},
		{"a no-break space", closed + "root.a.acl_submit_applications=\u00a0ops", "cy ops", "ops", ""},
		{"blanks around =", closed + "root.a.acl_submit_applications = ann", "ann", "cy ann", ""},
		{"an administrator submits", closed + "root.a.acl_administer_queue=ann ", "ann", "bob", ""},
		{"root's default administrators", "root.acl_submit_applications=ann", "ann", "bob", "is not carried over"},
		{"root's written administrators", "root.acl_submit_applications=ann; root.acl_administer_queue=*", "bob", "", "keeps nobody out"},
		{"an empty ACL on root", "root.acl_submit_applications=", "", "ann", "read as nobody"},
		{"an unknown reference on root", "root.acl_submit_applications=${staff}", "", "ann", "is left out"},
		{"a star in a list", closed + "root.a.acl_submit_applications=ann,*", "ann", "bob", `"*" is left out`},
		{"a proxy", closed + "root.a.acl_submit_applications=~hue", "hue", "ann", "impersonates"},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := convert(t, lines("root.queues=a;"+c.settings))
			result.notes(t, c.note)
			for want, people := range map[string]string{"root.a": c.in, "refused": c.out} {
				for _, who := range strings.FieldsFunc(people, func(r rune) bool { return r == '|' }) {
					if got := result.place(who, "a"); got != want {
						t.Errorf("%s: %s, want %s", who, got, want)
					}
				}
			}
		})
	}
}

func TestMappings(t *testing.T) {
	const (
		tree = `root.queues=default,etl,lab,homes,teams; root.lab.queues=bio,ann;
			root.homes.auto-create-child-queue.enabled=true; root.teams.auto-queue-creation-v2.enabled=true;`
		override = "; queue-mappings-override.enable=true"
	)
	json := func(rules ...string) string {
		return `mapping-rule-format=json; mapping-rule-json={"rules":[{` + strings.ReplaceAll(strings.Join(rules, "},{"), "'", `"`) + `}]}`
	}
	const anyone = `'type':'user','matches':'*',`
	for _, c := range []struct {
		name, settings string
		want           map[string]string // by "user groups>asked queue"
	}{
		{"none", "", map[string]string{"ann>root.lab.bio": "root.lab.bio", "ann": "root.default", "ann>root.lab.new": "root.default"}},
		{
			"the first match decides", "queue-mappings=u:ann:etl, g:ops:bio,u:bob:missing,u:%user:etl",
			map[string]string{"ann ops": "root.etl", "cy x,ops": "root.lab.bio", "bob": "root.default", "cy": "root.etl", "ann>root.lab.bio": "root.lab.bio"},
		},
		{"override", "queue-mappings=u:ann:etl" + override, map[string]string{"ann>root.lab.bio": "root.etl", "bob>root.lab.bio": "root.lab.bio"}},
		{"a short name is found anywhere, and never created", "queue-mappings=u:%user:%user", map[string]string{"ann": "root.lab.ann", "etl": "root.etl", "cy": "root.default"}},
		{"created where YARN would", "queue-mappings=g:a:homes.%user,g:b:lab.%user", map[string]string{"j.doe a": "root.homes.j_dot_doe", "cy b": "root.default", "ann b": "root.lab.ann"}},
		{"only version 2 creates parents", "queue-mappings=u:ann:root.homes.%primary_group.%user,u:%user:root.teams.%primary_group.%user", map[string]string{"ann g": "root.default", "cy g,h": "root.teams.g.cy"}},
		{"groups", "queue-mappings=u:ann:%primary_group.%user,u:%user:%secondary_group", map[string]string{"ann lab": "root.lab.ann", "cy etl,x,bio": "root.lab.bio", "cy etl": "root.default"}},
		{"names that are no expressions", "queue-mappings=u:1.3:etl,u:pc$:etl", map[string]string{"1.3": "root.etl", "123": "root.default", "pc$": "root.etl", "pc": "root.default"}},
		{"applications", "yarn.scheduler.queue-placement-rules.app-name=weekly:bio,nightly:etl", map[string]string{"ann": "root.etl"}},
		{
			"fallbacks", json(
				`'type':'group','matches':'banned','policy':'reject'`,
				`'type':'group','matches':'strict','policy':'user','parentQueue':'root.lab','fallbackResult':'reject'`,
				`'type':'group','matches':'mild','policy':'user','parentQueue':'root.homes','create':false`,
				anyone+`'policy':'setDefaultQueue','value':'root.etl'`,
				anyone+`'policy':'specified','fallbackResult':'placeDefault'`) + override,
			map[string]string{"ann banned>etl": "refused", "ann strict": "root.lab.ann", "cy strict": "refused", "cy mild": "root.etl", "cy>root.lab.bio": "root.lab.bio"},
		},
		{"custom", json(anyone + `'policy':'custom','customPlacement':'root.teams.%user.adhoc'`), map[string]string{"cy": "root.teams.cy.adhoc"}},
		{"by application", json(anyone + `'policy':'applicationName','parentQueue':'homes'`), map[string]string{"cy": "root.homes.nightly"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			for applicant, want := range c.want {
				result := convert(t, lines(tree+c.settings))
				who, asked, _ := strings.Cut(applicant, ">")
				if got := result.place(who, asked); got != want {
					t.Errorf("%s goes to %s, want %s\n%s", applicant, got, want, result.YAML)
				}
			}
		})
	}
}

func TestAskingCreatesAQueueOnlyIfEveryParentAllowsIt(t *testing.T) {
	const open = "root.auto-queue-creation-v2.enabled=true; root.queues=p;"
	if got := convert(t, lines(open)).place("ann", "root.new"); got != "root.new" {
		t.Errorf("the queue is %s", got)
	}
	mixed := convert(t, lines(open+"root.p.queues=a"))
	if got := mixed.place("ann", "root.p.new"); got != "refused" {
		t.Errorf("the queue is %s", got)
	}
	mixed.notes(t, "cannot create a queue by asking for it")
}
