import { Component, type ReactNode } from "react";
import { Failed } from "../ui/states";

export class CrashBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  render() {
    const { error } = this.state;
    if (!error) return this.props.children;
    const title = "This page has crashed. Your drafts are kept.";
    return <Failed title={title} error={error} onRetry={() => location.reload()} />;
  }
}
