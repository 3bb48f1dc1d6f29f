/* The two methods that a client may call before it has shown the token. */
#pragma once

#include "server/request.h"

request_handler daemon_hello, daemon_ping;
