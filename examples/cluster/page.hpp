// page.html, which embed.py builds into the program.
#pragma once

namespace examples {

extern const char* const page_html;

/// Its Content-Security-Policy: only its own script and style, and requests to its own server.
extern const char* const page_policy;

}  // namespace examples
