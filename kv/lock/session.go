package lock

// heldLock is a lock that outlasts transactions.
type heldLock struct {
	object Object
	mode   Mode
}

// Hold takes a lock that the session keeps until it has given it up as often as it took it.
func (s *Session) Hold(wait Wait, object Object, mode Mode) error {
	if s.keeper == nil {
		s.keeper, s.holds = s.NewOwner(), map[heldLock]int{}
	}
	if _, err := s.keeper.Acquire(wait, object, mode); err != nil {
		return err
	}
	s.holds[heldLock{object, mode}]++
	return nil
}

// Unhold undoes one Hold. It reports whether there was one.
func (s *Session) Unhold(object Object, mode Mode) bool {
	key := heldLock{object, mode}
	switch s.holds[key] {
	case 0:
		return false
	case 1:
		delete(s.holds, key)
		s.keeper.release(object, mode)
	default:
		s.holds[key]--
	}
	return true
}

// UnholdAll undoes every Hold.
func (s *Session) UnholdAll() {
	if s.keeper != nil {
		s.keeper.ReleaseTo(0)
		clear(s.holds)
	}
}
