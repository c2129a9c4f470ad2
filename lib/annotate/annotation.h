/* From the hits of a name to the listings of all the functions that it means, hottest first. */
#pragma once

#include "annotate/listing_printer.h"

/*
 * What cannot be listed, as its binary is not the one that ran or nothing is known of its code,
 * gets only its heading and the reason. It is a failure if that is all there is.
 */
MUST_CHECK bool annotation_print(const struct hits *hits, const struct search *search,
                                 const struct listing_style *style, struct writer *out,
                                 struct error *error);
