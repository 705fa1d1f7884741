#pragma once

namespace sweepd {

/// The HTTP statuses that sweepd gives.
enum class Status {
  Ok = 200,
  Created = 201,
  Accepted = 202,
  PartialContent = 206,
  BadRequest = 400,
  Unauthorized = 401,
  Forbidden = 403,
  NotFound = 404,
  MethodNotAllowed = 405,
  Conflict = 409,
  ContentTooLarge = 413,
  RangeNotSatisfiable = 416,
  Unprocessable = 422,
  TooManyRequests = 429,
  InternalError = 500,
  Unavailable = 503,
};

constexpr int codeOf(Status status) { return static_cast<int>(status); }

}  // namespace sweepd
