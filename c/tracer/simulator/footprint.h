/* Which bytes of each region the counted code touched, for an assignment's rules. */
#ifndef FOOTPRINT_H
#define FOOTPRINT_H

#include "plan.h"

void footprint_start(void);
void footprint_take(record access, unsigned region);
/* Prints [region, distinct bytes, bytes written, lowest address as linked] for each region touched.
 */
void footprint_print(void);

#endif
