package settings

// State is a session's parameters inside a transaction. A copy of it is a savepoint.
type State struct {
	// Current is in force now.
	Current *Values
	// lasting will be in force after a commit: it lacks what SET LOCAL did.
	lasting *Values
	// Initial is what RESET returns to.
	Initial *Values
}

// NewState returns the state of a session that has just logged in.
func NewState(initial *Values) State { return State{initial, initial, initial} }

// Set changes a parameter: until the transaction ends if local, and otherwise for the session.
func (s *State) Set(name, text string, local bool) error {
	next, err := s.Current.With(name, text)
	if err != nil {
		return err
	}
	p, _ := Lookup(name)
	before := s.Current
	s.Current = next
	if p.follows != "" {
		return nil
	}
	if !local {
		s.lasting = s.lasting.WithValueOf(next, p)
	}
	s.KeepCharacteristics(before)
	return nil
}

// SetIdentity is Set for the roles of next.
func (s *State) SetIdentity(next *Values, local bool) {
	s.Current = next
	if !local {
		s.lasting = s.lasting.withIdentityOf(next)
	}
}

// Restore ends a routine's own value of a parameter. What a plain SET has done since before stays.
func (s *State) Restore(before State, name string) {
	p, _ := Lookup(name)
	if s.lasting.Raw(p) == before.lasting.Raw(p) {
		s.Current = s.Current.WithValueOf(before.Current, p)
	}
}

// ResetAll gives their initial values to all parameters but the roles, and the running transaction's own.
func (s *State) ResetAll() {
	before := s.Current
	s.lasting = s.Initial.withIdentityOf(s.lasting)
	for key := range before.changed {
		p, _ := Lookup(key)
		if byName[key] == nil { // A custom parameter goes on existing.
			s.lasting = s.lasting.WithValueOf(s.Initial, p)
		}
	}
	s.Current = s.lasting.withIdentityOf(before).As(before.Definer)
	s.KeepCharacteristics(before)
}

// KeepCharacteristics keeps the transaction's characteristics as they are in before, whatever has
// happened to their defaults.
func (s *State) KeepCharacteristics(before *Values) {
	for _, p := range parameters {
		if p.follows != "" && s.Current.Raw(p) != before.Raw(p) {
			s.Current = s.Current.WithValueOf(before, p)
		}
	}
}

// Commit ends the transaction, keeping what was set for the session.
func (s *State) Commit() { s.Current = s.lasting }
