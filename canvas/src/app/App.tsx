import { Account } from "../access/Account";
import { Toasts } from "../ui/toasts";
import { CrashBoundary } from "./CrashBoundary";
import { Link, to, useAddressQuery } from "./location";
import logo from "./logo.svg";
import { route, SECTIONS } from "./pages";
import { ThemeSwitch } from "./ThemeSwitch";
import "./app.css";

export function App() {
  const { key, section, page } = route(useAddressQuery());
  return (
    <div className="app">
      <nav className="rail" aria-label="Sections">
        <Link href="/" className="rail-logo">
          <img src={logo} alt="Tracewalk" width={30} height={30} />
        </Link>
        {SECTIONS.map(({ name, title, icon: Icon }) => (
          <Link key={name} href={to.page(name)} aria-current={name === section && "page"}>
            <Icon size={18} />
            {title}
          </Link>
        ))}
        <ThemeSwitch />
        <Account />
      </nav>
      <main>
        <CrashBoundary key={key}>{page}</CrashBoundary>
      </main>
      <Toasts />
    </div>
  );
}
