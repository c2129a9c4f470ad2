// Starts the browsers on PATH, cut off from the network, and hides how they differ.

import { existsSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import puppeteer from 'puppeteer-core';

function findCommands(...names) {
    return names
        .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
        .filter((path) => existsSync(path));
}

/** A snap cannot read the scratch folder. Ubuntu's /usr/bin/firefox is a script that runs one. */
function isSnap(path) {
    const target = realpathSync(path);
    return target.endsWith('/snap') || readFileSync(target, 'latin1').includes('/snap/bin/');
}

/** Returns the URL of a copy of the graph that has no script. */
function withoutScript(url) {
    const svg = readFileSync(fileURLToPath(url), 'latin1');
    const copy = new URL(url);
    copy.pathname += '.no-script.svg';
    writeFileSync(copy, svg.replace(/<script\b.*<\/script>/s, ''), 'latin1');
    return copy.href;
}

// The page that each browser last opened as a tab.
const inTabs = new WeakMap();

/** A tab is far cheaper than a window, but one that is behind another is not drawn. */
async function newVisiblePage(browser) {
    if (inTabs.get(browser)?.isClosed() === false) return browser.newPage({ type: 'window' });
    const page = await browser.newPage();
    inTabs.set(browser, page);
    return page;
}

// Each of these starts a process, or draws a part of the browser itself, for every new page.
const CHROMIUM_UNUSED_FEATURES = [
    'InitialWebUI',
    'PreloadTopChromeWebUI',
    'SpareRendererForSitePerProcess',
    'WebUIOmniboxAimPopup',
    'WebUIOmniboxFullPopup',
    'WebUIOmniboxPopup',
    'WebUIReloadButton',
];

class Chromium {
    name = 'Chromium';
    #path = findCommands('chromium', 'chromium-browser')[0];
    #launched;

    /** The `skip` option of a test that needs this browser. */
    skip = this.#path ? false : 'chromium is not installed';

    #launch() {
        this.#launched ??= puppeteer.launch({
            executablePath: this.#path,
            pipe: true,
            args: [
                '--no-sandbox', // Neither root nor most containers can have one.
                '--disable-gpu',
                '--disable-quic',
                '--disable-component-update',
                `--disable-features=${CHROMIUM_UNUSED_FEATURES}`,
                '--no-proxy-server',
                '--host-resolver-rules=MAP * ~NOTFOUND',
            ],
        });
        return this.#launched;
    }

    async version() {
        return (await (await this.#launch()).version()).split('/')[1];
    }

    async newPage(colorScheme = 'light') {
        const page = await newVisiblePage(await this.#launch());
        await page.emulateMediaFeatures([{ name: 'prefers-color-scheme', value: colorScheme }]);
        return page;
    }

    async visitWithoutScript(page, url) {
        await page.setJavaScriptEnabled(false);
        await page.goto(url);
        // The page's own script has missed its turn. A test's callbacks need this.
        await page.setJavaScriptEnabled(true);
    }

    async close() {
        await (await this.#launched)?.close();
        this.#launched = undefined;
    }
}

const FIREFOX_COLOR_SCHEMES = { dark: 0, light: 1 };

// Puppeteer and Firefox's remote agent turn off updates, telemetry and the like.
const FIREFOX_PREFERENCES = {
    'network.dns.disabled': true,
    'network.proxy.type': 0,
    'network.trr.mode': 5, // No DNS over HTTPS.
    'network.captive-portal-service.enabled': false,
    'network.connectivity-service.enabled': false,
    // As readers have it: each file is an origin of its own.
    'security.fileuri.strict_origin_policy': true,
    // Scrollbars take no room, as in headless Chromium.
    'ui.useOverlayScrollbars': 1,
    // A scroll is over when the next frame is drawn.
    'general.smoothScroll': false,
    // A new page takes the process of the last one, and a tab opens with no animation.
    'dom.ipc.keepProcessesAlive.file': 1,
    'dom.ipc.keepProcessesAlive.web': 1,
    'dom.ipc.processCount': 1,
    'dom.ipc.processPrelaunch.enabled': false,
    'browser.newtab.preload': false,
    'ui.prefersReducedMotion': 1,
};

/** Its protocol can neither set the colour scheme nor turn scripts off. */
class Firefox {
    name = 'Firefox';
    #path = findCommands('firefox-esr', 'firefox').find((path) => !isSnap(path));
    #launched = {};

    skip = this.#path ? false : 'firefox is not installed, or only as a snap';

    #launch(colorScheme) {
        this.#launched[colorScheme] ??= puppeteer.launch({
            browser: 'firefox',
            executablePath: this.#path,
            extraPrefsFirefox: {
                ...FIREFOX_PREFERENCES,
                'layout.css.prefers-color-scheme.content-override':
                    FIREFOX_COLOR_SCHEMES[colorScheme],
            },
        });
        return this.#launched[colorScheme];
    }

    async newPage(colorScheme = 'light') {
        return newVisiblePage(await this.#launch(colorScheme));
    }

    async visitWithoutScript(page, url) {
        await page.goto(withoutScript(url));
    }

    async close() {
        for (const launched of Object.values(this.#launched)) await (await launched).close();
    }
}

// Each starts when it is first asked for a page.
export const chromium = new Chromium();
export const firefox = new Firefox();
