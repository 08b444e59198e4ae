// Makes the launch rules in rules/, which are C, callable from C++.
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/rules/launches.h"
#include "runtime/rules/nvidia.h"
