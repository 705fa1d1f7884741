#pragma once

#include <string>

#include "api/http/message.hpp"

/// Responses as bytes, from Beast's serializer.
namespace sweepd::http {

/// As Beast writes the version.
inline constexpr unsigned kHttp11 = 11;

std::string headOf(const Response& response, bool keepsAlive);
/// One piece of the response's stream, or without a piece its end.
std::string streamBytesOf(const Response& response, std::optional<std::string> piece);
/// `100 Continue`.
std::string continueHead();

}  // namespace sweepd::http
