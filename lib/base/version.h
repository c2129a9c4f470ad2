#pragma once

#define PFLAME_VERSION "0.1.0"
