package function

import "github.com/orieldb/oriel/sql/vector"

// Session is what a kernel can ask of the session that runs it.
type Session interface {
	// Random returns the state of the session's generator. Only a volatile function may use it.
	Random() *RandomState
	// CallSystem runs a kernel that the engine has registered, with what that needs of the engine.
	CallSystem(kernel SystemKernel, c *Call) error
	// CallSystemSet is CallSystem for a SetKernel.
	CallSystemSet(kernel SystemKernel, c *Call, row int, emit func(*vector.Batch) error) error
	// CallRoutine runs a user's function, and CallRoutineSet one that returns a set.
	CallRoutine(f *Function, c *Call) error
	CallRoutineSet(f *Function, c *Call, row int, emit func(*vector.Batch) error) error
}

// RandomState is the state of a generator of random numbers. The zero value has not been seeded.
type RandomState struct{ S0, S1 uint64 }

// SystemKernel stands for a kernel that reads the catalog, or the session, and so is the engine's.
type SystemKernel int

// Call is the Kernel to register for k.
func (k SystemKernel) Call(c *Call) error { return c.Session.CallSystem(k, c) }

// CallSet is the SetKernel to register for k.
func (k SystemKernel) CallSet(c *Call, row int, emit func(*vector.Batch) error) error {
	return c.Session.CallSystemSet(k, c, row, emit)
}

// CallRoutine is the Kernel of a user's function.
func (f *Function) CallRoutine(c *Call) error { return c.Session.CallRoutine(f, c) }

// CallRoutineSet is its SetKernel.
func (f *Function) CallRoutineSet(c *Call, row int, emit func(*vector.Batch) error) error {
	return c.Session.CallRoutineSet(f, c, row, emit)
}
