import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URL;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** Shop REQUESTS: serves a page from Tomcat on the loopback address, and fetches it that often. */
public class Shop {
    static class Shelf extends HttpServlet {
        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
            response.setContentType("text/html");
            for (int loaf = 0; loaf < 50; loaf++)
                response.getWriter().printf("<li>%s %d</li>%n", request.getParameter("kind"), loaf);
        }
    }

    public static void main(String[] arguments) throws Exception {
        Logger.getLogger("").setLevel(Level.WARNING);
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir("tomcat");
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context site = tomcat.addContext("", null);
        Tomcat.addServlet(site, "shelf", new Shelf());
        site.addServletMappingDecoded("/shelf", "shelf");
        tomcat.start();

        int port = tomcat.getConnector().getLocalPort();
        URL page = URI.create("http://127.0.0.1:" + port + "/shelf?kind=rye").toURL();
        for (int left = Integer.parseInt(arguments[0]); left > 0; left--) {
            try (InputStream body = page.openStream()) {
                body.readAllBytes();
            }
        }
        System.exit(0);
    }
}
