// Walks every page in Chromium. browser_test.go starts the schedulers, and passes their addresses.
// With SHOTS set to a folder, it leaves a picture of each page there in both themes, on a desk and on a phone.
import "./amounts";
import "./figures";
import "./finding";
import "./outages";
import "./pages";
