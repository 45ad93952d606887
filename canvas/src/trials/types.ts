import type { components } from "../../generated/api";

type Schemas = components["schemas"];

export type Backtest = Schemas["Backtest"];
export type Finding = Schemas["Finding"];
export type MockRun = Schemas["MockRun"];
export type TestResults = Schemas["TestResults"];
