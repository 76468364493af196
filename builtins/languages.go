package builtins

import (
	"sync"

	"gatestar/internal/contract"
)

// Languages returns what the library knows of them.
var Languages = sync.OnceValue(func() *contract.Languages {
	known := &contract.Languages{}
	library, err := LoadLibrary("_languages.star")
	if err == nil {
		err = library.Call("known_languages", known)
	}
	if err != nil {
		panic("the embedded library is broken: " + err.Error())
	}
	return known
})
