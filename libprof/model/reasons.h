/* libprof/model/reasons.h: the recorder's codes, in words. */
#ifndef LIBPROF_MODEL_REASONS_H
#define LIBPROF_MODEL_REASONS_H

#include "libprof/shared/format.h"

/* Why a function's count is not exact; NULL for SP_EXACT. Takes codes of later versions too. */
const char *reason_text(unsigned reason);

/* What follows the number in a warning about a loss of KIND, which is below SP_LOSS_KINDS. */
const char *loss_text(unsigned kind);

#endif
