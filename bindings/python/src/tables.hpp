// Subscripts of a captured array, inside a user function.
#pragma once

#include "objects.hpp"

namespace offhand::python {

/// Loads the element that a key of ints and values names. None for any other key.
std::optional<AnyValue> load_element(const AnyArray& table, PyObject* key);
nb::object wrap(AnyValue value, Origin origin);

void bind_tables(nb::module_& module);

}  // namespace offhand::python
