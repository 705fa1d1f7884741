import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Role } from "../api/types";

const RANKS: Role[] = ["viewer", "bot", "operator"];

export const CallerRole = createContext<Role>("viewer");

/** Only decides which controls to show; the daemon checks each request. */
export const useMay = (least: Role) =>
  RANKS.indexOf(useContext(CallerRole)) >= RANKS.indexOf(least);
