#pragma once

#include <curl/curl.h>
#include <memory>
#include <string>

namespace sweepd::http {

using CurlHandle = std::unique_ptr<CURL, decltype(&curl_easy_cleanup)>;

/// With what all of sweepd's connections share: the environment's proxy and authorities. Null when
/// libcurl cannot start.
CurlHandle curlFor(const std::string& url);

}  // namespace sweepd::http
