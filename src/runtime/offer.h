/* offer.h: handing source that our compiler refuses to a device's own compiler. */
#ifndef LUAGPU_RUNTIME_OFFER_H
#define LUAGPU_RUNTIME_OFFER_H

#include "runtime/module.h"

/* A module whose kernels run unchecked, and only on devices of the source's own language; or NULL
 * if the default device is not one, or refuses it too. `refusal` is our compiler's message. */
Module *offer_to_device(Runtime *runtime, const SourceUnit *unit, const COptions *options,
                        const char *refusal);

#endif
