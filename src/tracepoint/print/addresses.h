/* Network addresses, for %pM, %pI4, %pI6 and %pIS. `suffix` is what follows the %p. */
#pragma once

#include "base/text.h"

/* Both print nothing and return false if the bytes are no such address. */
bool print_mac_address(struct text *out, struct span suffix, struct span bytes);
/* `swap`: the traced machine's byte order is not this one's. */
bool print_ip_address(struct text *out, struct span suffix, struct span bytes, bool swap);
