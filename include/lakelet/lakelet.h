// Everything a program needs to use Lakelet.
#pragma once

#include "lakelet/arrow.h"
#include "lakelet/blob.h"
#include "lakelet/edits.h"
#include "lakelet/error.h"
#include "lakelet/filter.h"
#include "lakelet/history.h"
#include "lakelet/lake.h"
#include "lakelet/options.h"
#include "lakelet/project.h"
#include "lakelet/report.h"
#include "lakelet/result.h"
#include "lakelet/sink.h"
#include "lakelet/source.h"
#include "lakelet/status.h"
#include "lakelet/table.h"
#include "lakelet/transaction.h"
