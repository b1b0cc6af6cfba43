// Everything a program needs to use Lakelet.
#pragma once

#include "lakelet/arrow.h"
#include "lakelet/error.h"
#include "lakelet/lake.h"
#include "lakelet/options.h"
#include "lakelet/project.h"
#include "lakelet/report.h"
#include "lakelet/result.h"
#include "lakelet/table.h"
