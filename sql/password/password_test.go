package password

import "testing"

// The verifiers are those that PostgreSQL 18 stored for these passwords.
var recorded = map[string]string{
	"pencil": "SCRAM-SHA-256$4096:gqTpWt4vmu6WB8XcQirg/Q==$nnh+fKZnptRKeZuJxxblJdPuZI" +
		"qkBqpJF7+wEhHpRQg=:TwjGOJz4NMkxj7BW5raFCZaVJhlA/8cytCZdQVKK9nI=",
	"a\u200Bb": "SCRAM-SHA-256$4096:LCPIdABQJhFql6tF37L2KQ==$gtdgB/XegGWwJQjqIfwerZsM9H" +
		"SQWn0XhufPmNk9GSw=:WbvNIILhtTsPYSeZnrPuIBpTORZA7yQIhxcIx0diDEg=",
	"a\u0340b": "SCRAM-SHA-256$4096:1DrABit+0dcILmiv97gyoA==$c6C7RwQnhQ64oux+wO6cQqsp7Q" +
		"dwQfWjZdVKvRK2Mis=:NQbXepwFYlJCpSRAp+S2KpdzNtpoFZqnPdiHHZ3J6xs=",
	"\u2168\u00ADx": "SCRAM-SHA-256$4096:g0MCq3HyVVd1WVt6QJ7hKA==$WhRbAMZPntfv/sFlI05fVyCdtD" +
		"/jJMQqrjyNLv4auHE=:ORZG5c4dGijwtO/j+i7EPbwdGIST+W43ZlTxxu3JPMQ=",
	"\u00AD": "SCRAM-SHA-256$4096:KRyFgO5jDArtiFbvFH1G0Q==$8W/8V3agJXusDYvfjDwR5N+Y6Q" +
		"lewnCcpnTU4fjovdo=:Msfpe+QzeFvyuLjdarZBpR3SjmgTEPZu1qe3o224RyU=",
	"\u05D0a": "SCRAM-SHA-256$4096:Eu/Gs7H+zFjH8NPz47iVRg==$FGpszozgNm5pbrLEJ+M7PbVmHS" +
		"xacMG7QJoxhCPibmU=:PL7wL11lkldqzdgBeUXrRRKpae9gT0kYM3BAIkU4CCE=",
	"\uFF21\u00A0b": "SCRAM-SHA-256$4096:JAWMYRQmzZ/q6W9YBQaw9Q==$Kka3bOegtvsAWp7I29VVLQQCoS" +
		"vxS7LQkMjKcDLJiXU=:JxVrh8IgHhD2iwnn0MCqO/ZE/6GhoXKGD+JsI9sSmkE=",
}

func TestVerifiersAreThoseOfPostgreSQL(t *testing.T) {
	for password, want := range recorded {
		parsed, ok := ParseVerifier(want)
		got, err := NewVerifier(Prepare(password), parsed.Salt)
		if !ok || err != nil || got.String() != want {
			t.Errorf("%+q: got %s (%v), want %s", password, got, err, want)
		}
	}
}

func TestOtherTextIsNoVerifier(t *testing.T) {
	whole := recorded["pencil"]
	for _, text := range []string{"", "pencil", whole[:len(whole)-4], whole + ":", "SCRAM-SHA-256$x:AA==$AA==:AA=="} {
		if _, ok := ParseVerifier(text); ok {
			t.Errorf("%q was taken for a verifier", text)
		}
	}
}

func TestForms(t *testing.T) {
	for password, want := range map[string]int{"plain": 1, "a\u200Bb": 3, "a\u0340": 2, "\xff": 1} {
		if got := Forms(password); len(got) != want {
			t.Errorf("%+q has the forms %+q, want %d", password, got, want)
		}
	}
}
